//! The composer as the sites really have it: tools, links, modes, efforts and languages.
