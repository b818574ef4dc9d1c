//! Finds a turn in a page, and divides it into parts with nothing left over.

use std::collections::HashSet;

use scraper::{ElementRef, Html};

use super::unconvertible;
use crate::base::failure::Result;
use crate::sites::profile::Profile;
use crate::text::html::{self, AnyOf, Child, Rules, is_hidden};

/// Narrower pictures are icons and avatars.
const NARROWEST_PICTURE: u32 = 101;

pub struct ShownTurn<'a> {
    profile: &'a Profile,
    pub rules: Rules,
    pub nodes: Vec<ElementRef<'a>>,
    /// The prompt and what stands before it, and the second of two answers on offer.
    pub not_ours: Vec<ElementRef<'a>>,
    pub bodies: Vec<ElementRef<'a>>,
    pub images: Vec<ElementRef<'a>>,
}

#[derive(Clone, Copy)]
pub enum ShownPart<'a> {
    Body(ElementRef<'a>),
    /// Something that the model made, beside the bodies.
    Widget(ElementRef<'a>),
    Other(ElementRef<'a>),
    /// Text that lies loose between the other parts.
    Text(&'a str),
}

impl<'a> ShownTurn<'a> {
    /// For the nodes that the page scripts have found to be our turn. One of them may hold the prompt too.
    pub fn ours(profile: &'a Profile, copied: &'a Html) -> Result<Self> {
        let body = copied.root_element().child_elements().filter(|element| element.value().name() == "body");
        Self::of(profile, body.flat_map(|body| body.child_elements()).collect())
    }

    /// The last turn of a saved page, which has no scripts to ask, and whose prompt may have no node that we know.
    pub fn last(profile: &'a Profile, page: &'a Html) -> Result<Self> {
        let mut nodes = nodes_of_last_exchange(profile, page)?;
        nodes.drain(..after_last_interruption(page, &nodes));
        Self::of(profile, nodes)
    }

    fn of(profile: &'a Profile, nodes: Vec<ElementRef<'a>>) -> Result<Self> {
        let rules = Rules::new(&profile.markup, profile.selector("card")).map_err(unconvertible)?;
        let mut not_ours = find(&nodes, profile.selector("prompt"))?;
        if let Some(prompt) = not_ours.last().copied() {
            let inside = lineage(prompt).take_while(|holder| nodes.first().is_some_and(|node| node.id() < holder.id()));
            not_ours.extend(inside.flat_map(|holder| holder.prev_siblings().filter_map(ElementRef::wrap)));
        }
        not_ours.extend(outermost(find(&nodes, profile.selector("choice"))?).into_iter().skip(1));
        let unwanted: HashSet<_> = not_ours.iter().map(|element| element.id()).collect();
        let is_wanted = |element: &ElementRef| {
            !lineage(*element).any(|holder| unwanted.contains(&holder.id()) || rules.drop.matches(holder))
        };
        // The first selector that finds any decides.
        let first = |role, keeps: &dyn Fn(&String, &ElementRef) -> bool| -> Result<_> {
            for selector in profile.selector(role) {
                let mut found = find(&nodes, std::slice::from_ref(selector))?;
                found.retain(|element| is_wanted(element) && keeps(selector, element));
                if !found.is_empty() {
                    return Ok(outermost(found));
                }
            }
            Ok(Vec::new())
        };
        let bodies = first("body", &|_, _| true)?;
        let images = first("image", &|selector, image| {
            let width = image.attr("width").and_then(|width| width.parse::<u32>().ok());
            Some(selector) != profile.selector("image").last() || width >= Some(NARROWEST_PICTURE)
        })?;
        Ok(Self { profile, rules, nodes, not_ours, bodies, images })
    }

    pub fn find(&self, role: &str) -> Result<Vec<ElementRef<'a>>> {
        find(&self.nodes, self.profile.selector(role))
    }

    pub fn is_in_body(&self, element: ElementRef) -> bool {
        lineage(element).any(|holder| self.bodies.binary_search_by_key(&holder.id(), |body| body.id()).is_ok())
    }

    /// The bodies, and each largest piece that holds none of them, no image and no prompt, in order.
    pub fn parts(&self) -> Result<Vec<ShownPart<'a>>> {
        let widget = AnyOf::new(self.profile.selector("widget")).map_err(unconvertible)?;
        let bodies: HashSet<_> = self.bodies.iter().map(|body| body.id()).collect();
        let elsewhere: HashSet<_> = self.not_ours.iter().chain(&self.images).map(|element| element.id()).collect();
        let known = self.bodies.iter().chain(&self.not_ours).chain(&self.images);
        let holders: HashSet<_> = known.flat_map(|element| element.ancestors().map(|holder| holder.id())).collect();

        let mut parts = Vec::new();
        let mut pending: Vec<Child> = self.nodes.iter().rev().copied().map(Child::Element).collect();
        while let Some(next) = pending.pop() {
            match next {
                Child::Text(text) if text.trim().is_empty() => {}
                Child::Text(text) => parts.push(ShownPart::Text(text.trim())),
                Child::Element(element) if bodies.contains(&element.id()) => parts.push(ShownPart::Body(element)),
                Child::Element(element) if elsewhere.contains(&element.id()) => {}
                Child::Element(element) if holders.contains(&element.id()) => {
                    pending.extend(html::children(element).rev());
                }
                Child::Element(element) if widget.matches(element) => parts.push(ShownPart::Widget(element)),
                Child::Element(element) => parts.push(ShownPart::Other(element)),
            }
        }
        Ok(parts)
    }
}

/// Ids grow in document order.
fn nodes_of_last_exchange<'a>(profile: &Profile, page: &'a Html) -> Result<Vec<ElementRef<'a>>> {
    let root = [page.root_element()];
    let mut nodes = outermost(find(&root, profile.selector("turn"))?);
    let starts = [profile.selector("prompt"), profile.selector("exchange")].concat();
    if let Some(start) = find(&root, &starts)?.pop() {
        let holders: HashSet<_> = lineage(start).map(|holder| holder.id()).collect();
        nodes.retain(|node| node.id() > start.id() || holders.contains(&node.id()));
    }
    Ok(nodes)
}

/// How many of the `nodes` come before words or a picture that stand between two of them, as only a prompt does.
fn after_last_interruption(page: &Html, nodes: &[ElementRef]) -> usize {
    let (mut passed, mut earlier) = (0, 0);
    let mut pending = vec![Child::Element(page.root_element())];
    while let Some(next) = pending.pop().filter(|_| passed < nodes.len()) {
        match next {
            Child::Element(element) if element.id() == nodes[passed].id() => passed += 1,
            Child::Element(element) if element.value().name() == "img" => earlier = passed,
            // A step between two halves of an answer is a button.
            Child::Element(element) if element.value().name() == "button" || is_hidden(element) => {}
            Child::Element(element) => pending.extend(html::children(element).rev()),
            Child::Text(text) if text.contains(char::is_alphanumeric) => earlier = passed,
            Child::Text(_) => {}
        }
    }
    earlier
}

/// The roots and their descendants that match and are shown, in document order.
pub fn find<'a>(roots: &[ElementRef<'a>], selectors: &[String]) -> Result<Vec<ElementRef<'a>>> {
    let wanted = AnyOf::new(selectors).map_err(unconvertible)?;
    let found = roots.iter().flat_map(ElementRef::descendent_elements).filter(|element| wanted.matches(*element));
    Ok(found.filter(|element| !lineage(*element).any(is_hidden)).collect())
}

fn outermost(mut elements: Vec<ElementRef>) -> Vec<ElementRef> {
    elements.dedup_by(|later, earlier| lineage(*later).any(|holder| holder.id() == earlier.id()));
    elements
}

/// The element and its ancestors.
fn lineage(element: ElementRef<'_>) -> impl Iterator<Item = ElementRef<'_>> {
    std::iter::once(element).chain(element.ancestors().filter_map(ElementRef::wrap))
}
