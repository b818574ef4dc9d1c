// What both of Claude's wires keep on the account: settings and uploads.

import { config, setup } from "../config.js";

const LONGEST_INLINE = 4 * 1024 * 1024;

export const compassMode = (researches) => (researches ? "advanced" : null);

export function saveSettings({ model, effort, searchesWeb, researches }) {
  const body = JSON.stringify({
    default_model: model,
    effort_level: effort,
    enabled_web_search: searchesWeb,
    compass_mode: researches === undefined ? undefined : compassMode(researches),
  });
  fetch("/api/account/settings", { method: "PATCH", headers: { "content-type": "application/json" }, body });
}

async function textOf(file) {
  if (file.size > LONGEST_INLINE || /^image\/|pdf$/.test(file.type)) return undefined;
  const text = new TextDecoder("utf-8", { ignoreBOM: true }).decode(await file.arrayBuffer());
  return text.includes("\ufffd") || text.includes("\0") ? undefined : text;
}

function post(file) {
  const form = new FormData();
  form.append("file", file);
  form.append("client_upload_id", crypto.randomUUID());
  const request = new XMLHttpRequest();
  request.open("POST", `/api/${config.organization}/upload`);
  request.responseType = "json";
  request.send(form);
  return new Promise((resolve) => request.addEventListener("loadend", () => resolve(request.response)));
}

/** Text makes no request: it travels inside the send. */
export async function upload(file, chip) {
  chip.text = await textOf(file);
  if (chip.text === undefined) {
    const stored = await post(file);
    if (!stored?.file_uuid) throw new Error("The upload failed.");
    Object.assign(chip, { id: stored.file_uuid, url: stored.preview_url });
  } else if (setup.failing_uploads.includes(file.name)) {
    throw new Error("The file could not be read.");
  }
}
