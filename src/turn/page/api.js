// Reads from the site's own API as its page would. The token never leaves the page, or its origin.
/* exported sessionState, siteGet, pageSource */

/**
 * @typedef {object} Api
 * @property {string} session
 * @property {string[]} signed_in
 * @property {string | null} bearer
 * @property {string | null} account
 * @property {string | null} account_cookie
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
 * @param {{ api: Api, address: string }} request
 * @returns {Promise<{ status: number, base64: string }>} The status is 0 if there was no response.
 */
async function siteGet({ api, address }) {
  if (session === undefined) await sessionState(api);
  const cookie = document.cookie.split("; ").find((pair) => pair.startsWith(`${api.account_cookie}=`));
  const url = new URL(address.replace("{account}", cookie?.split("=")[1] ?? fromSession(api.account)), location.href);
  const token = url.origin === location.origin && url.protocol !== "blob:" && fromSession(api.bearer);
  try {
    const response = await fetch(url, {
      headers: token ? { authorization: `Bearer ${token}` } : {},
      credentials: "same-origin",
      // A temporary chat must leave nothing on the disk.
      cache: "no-store",
      signal: AbortSignal.timeout(DOWNLOAD_DEADLINE_MS),
    });
    const reader = new FileReader();
    reader.readAsDataURL(new Blob([await response.blob()]));
    await new Promise((resolve) => reader.addEventListener("loadend", resolve));
    return { status: response.status, base64: String(reader.result).split(",")[1] ?? "" };
  } catch {
    return { status: 0, base64: "" };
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
