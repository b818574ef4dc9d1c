//! The account's projects, and the addresses of projects and chats.

use serde::{Deserialize, Serialize};

use crate::setup::{Front, Setup};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Project {
    pub name: String,
    /// ChatGPT keeps its memory apart from the person's, and offers no Work mode in it.
    pub own_memory: bool,
    /// Claude lists it with an `archived_at`.
    pub archived: bool,
    /// Text that its composer starts with.
    pub draft: Option<String>,
}

impl Project {
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub fn with_own_memory(self) -> Self {
        Self { own_memory: true, ..self }
    }

    pub fn archived(self) -> Self {
        Self { archived: true, ..self }
    }

    pub fn with_draft(self, draft: &str) -> Self {
        Self { draft: Some(draft.into()), ..self }
    }
}

/// A project as one site knows it.
#[derive(Clone)]
pub struct Listed {
    pub id: String,
    pub project: Project,
}

impl Listed {
    /// The id follows from the name, so it outlasts changes to the setup. `namesakes` counts those before it.
    fn new(front: Front, project: &Project, namesakes: usize) -> Self {
        let seed = project.name.bytes().fold(namesakes as u64, |seed, byte| seed.wrapping_mul(257) ^ u64::from(byte));
        let uuid = uuid::Builder::from_random_bytes(fastrand::Rng::with_seed(seed).u128(..).to_be_bytes()).into_uuid();
        let id = if front.is_claude() { uuid.to_string() } else { format!("g-p-{}", uuid.simple()) };
        Self { id, project: project.clone() }
    }

    pub fn all(front: Front, setup: &Setup) -> Vec<Self> {
        let listed = |(index, project): (usize, &Project)| {
            let namesakes = setup.projects[..index].iter().filter(|earlier| earlier.name == project.name).count();
            Self::new(front, project, namesakes)
        };
        setup.projects.iter().enumerate().map(listed).collect()
    }

    /// The first project of this name, whether or not the account has one.
    pub fn named(front: Front, name: &str) -> Self {
        Self::new(front, &Project::new(name), 0)
    }

    /// By its id, with or without a slug.
    pub fn find(front: Front, setup: &Setup, id: &str) -> Option<Self> {
        let is_meant =
            |listed: &Self| id.strip_prefix(&listed.id).is_some_and(|slug| slug.is_empty() || slug.starts_with('-'));
        Self::all(front, setup).into_iter().find(is_meant)
    }

    /// A name with no Latin letter or digit gives no slug.
    pub fn short_url(&self) -> String {
        let name = self.project.name.to_lowercase();
        let words = name.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        [self.id.as_str()].into_iter().chain(words).collect::<Vec<_>>().join("-")
    }

    pub fn path(&self, front: Front) -> String {
        if front.is_claude() { format!("/project/{}", self.id) } else { format!("/g/{}/project", self.short_url()) }
    }
}

pub fn chat_path(front: Front, project: Option<&Listed>, id: &str) -> String {
    match project {
        _ if front.is_claude() => format!("/chat/{id}"),
        Some(project) => format!("/g/{}/c/{id}", project.short_url()),
        None => format!("/c/{id}"),
    }
}
