// Reads from the site's own API as its page would. The token never leaves the page, or its origin.
/* exported sessionState, siteGet, pageSource */

/**
 * @typedef {object} Api
 * @property {string | null} session
 * @property {string[]} signed_in
 * @property {string | null} bearer
 * @property {string | null} account
 * @property {string | null} account_cookie
 * @property {string | null} account_abilities
 * @property {string | null} account_ability
 * @property {string | null} signed_out_code
 */

const SESSION_DEADLINE_MS = 5000;
const DOWNLOAD_DEADLINE_MS = 25000;

/** @type {unknown} */
let session;

/** @param {string | null} pointer */
function fromSession(pointer) {
  return pointer?.split("/").slice(1).reduce((/** @type {any} */ value, key) => value?.[key], session);
}

/**
 * @param {Api} api
 * @returns {Promise<"signed_in" | "signed_out" | "unknown" | "unreachable">}
 */
async function sessionState(api) {
  if (!api.session) return "unknown";
  let response, body;
  try {
    response = await fetch(api.session, { cache: "no-store", signal: AbortSignal.timeout(SESSION_DEADLINE_MS) });
    body = await response.text();
  } catch (error) {
    return error instanceof TypeError ? "unreachable" : "unknown";
  }
  if (!response.ok) return api.signed_out_code && body.includes(api.signed_out_code) ? "signed_out" : "unknown";
  try {
    session = JSON.parse(body);
  } catch {
    return "unknown";
  }
  if (api.signed_in.some(fromSession)) return "signed_in";
  // A site that has a code for it says "signed out" in no other way.
  return api.signed_out_code ? "unknown" : "signed_out";
}

/**
 * The accounts of the sign-in that can have chats, the one in use first.
 * @param {Api} api
 * @returns {string[]}
 */
function accounts(api) {
  const cookie = document.cookie.split("; ").find((pair) => pair.startsWith(`${api.account_cookie}=`));
  const listed = Array.isArray(session) ? session : [];
  // The profile's pointers lead into the first entry of the list.
  const ofEntry = (/** @type {string | null} */ pointer, /** @type {number} */ at) => fromSession(pointer?.replace(/^\/0/, `/${at}`) ?? null);
  const able = [...listed.keys()].filter((at) => ofEntry(api.account_abilities, at)?.includes(api.account_ability) ?? true);
  const ids = able.map((at) => ofEntry(api.account, at));
  const known = [...new Set([cookie?.split("=")[1], ...ids])].filter(Boolean);
  return known.length ? known : [fromSession(api.account)];
}

/**
 * A `query` goes as the body of a POST, which is how the sites search.
 * @param {{ api: Api, address: string, query: object | null }} request
 * @returns {Promise<Blob | number>} The body, or any status but 200. That is 0 if there was no response.
 */
async function siteGet({ api, address, query }) {
  if (session === undefined) await sessionState(api);
  const [first, ...others] = [...new Set(accounts(api).map((account) => address.replace("{account}", account)))];
  const reply = await fetchAsPage(api, first, query);
  // A chat belongs to one account.
  for (const other of reply === 404 ? others : []) {
    const found = await fetchAsPage(api, other, query);
    if (found instanceof Blob) return found;
  }
  return reply;
}

/**
 * @param {Api} api
 * @param {string} address
 * @param {object | null} query
 */
async function fetchAsPage(api, address, query) {
  const url = new URL(address, location.href);
  const token = url.origin === location.origin && url.protocol !== "blob:" && fromSession(api.bearer);
  try {
    const response = await fetch(url, {
      ...(query && { method: "POST", body: JSON.stringify(query) }),
      headers: { ...(token && { authorization: `Bearer ${token}` }), ...(query && { "content-type": "application/json" }) },
      credentials: "same-origin",
      // A temporary chat must leave nothing on the disk.
      cache: "no-store",
      signal: AbortSignal.timeout(DOWNLOAD_DEADLINE_MS),
    });
    // The browser would hand over a blob with a type of text as text, which damages it.
    return response.status === 200 ? new Blob([await response.blob()]) : response.status;
  } catch {
    return 0;
  }
}

/** The page for a debug bundle, without the parts where sites keep their secrets. */
function pageSource() {
  const copy = /** @type {Element} */ (document.documentElement.cloneNode(true));
  copy.querySelectorAll("script, meta, link, template, noscript, input[type=hidden], input[type=password]").forEach((n) => n.remove());
  const secrets = document.cookie.split("; ").map((pair) => pair.slice(pair.indexOf("=") + 1));
  return secrets
    .filter((secret) => secret.length >= 8)
    .reduce((html, secret) => html.replaceAll(secret, "x"), copy.outerHTML)
    .toWellFormed();
}
