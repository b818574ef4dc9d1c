// Which roles of the profile the page has.
/* exported countRoles */

/**
 * Hidden matches count too, since a file input always is one. A selector that is not valid matches nothing.
 * @param {{ selectors: Selectors }} view
 */
function countRoles({ selectors }) {
  const matches = (/** @type {string} */ selector) => {
    try {
      return [...document.querySelectorAll(selector)];
    } catch {
      return [];
    }
  };
  const listed = Object.entries(selectors).filter(([, list]) => list.length);
  return Object.fromEntries(listed.map(([role, list]) => [role, new Set(list.flatMap(matches)).size]));
}
