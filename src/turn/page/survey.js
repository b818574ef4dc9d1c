// Which roles of the profile the page has.
