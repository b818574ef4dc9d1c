//! The real binary and a real Chromium against the stand-in sites. One test program, because linking is slow.

#[macro_use]
mod harness;

mod access;
mod attachments;
mod browser;
mod chats;
mod cli;
mod collecting;
mod composer;
mod consulting;
mod editing;
mod evidence;
mod faults;
mod finishing;
mod http;
mod images;
mod input;
mod jobs;
mod json;
mod limits;
mod lineup;
mod menu_costs;
mod models;
mod owner;
mod pages;
mod parts;
mod person;
mod platforms;
mod projects;
mod recovery;
mod replay;
mod research;
mod safety;
mod sending;
mod setup;
mod sheets;
mod site_changes;
mod status_page;
mod structure;
mod tabs;
mod tools;
mod upgrade;
mod wording;
