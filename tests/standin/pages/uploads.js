// Takes files into the composer. A chip shows at once, long before its file can be sent.

import { setup } from "./config.js";
import { reportWhile } from "./distractions.js";
import { escape } from "./dom.js";
import { t } from "./words.js";

export const isImage = (type) => Boolean(type?.startsWith("image/"));

/** A wire's `upload(file, chip)` fills in `id` or `text`, and `url` for an image, or throws. */
export async function attach(app, file) {
  const chip = { name: file.name, size: file.size, type: file.type || "text/plain", isPending: true };
  app.attachments.push(chip);
  reportWhile(() => chip.isPending && app.attachments.includes(chip));
  app.ignoresClick ||= setup.ignores_click_after_attaching;
  app.redraw();
  setTimeout(() => {
    chip.showsProgress = true;
    app.redraw();
  }, setup.progress_ms);
  try {
    await app.wire.upload(file, chip);
    chip.isPending = false;
  } catch {
    app.attachments = app.attachments.filter((other) => other !== chip);
    app.showToast(`${t("Unable to upload")} ${file.name}`);
  }
  app.redraw();
}

/** An input with `accept` takes only images. */
export function attachFromInput(app, input) {
  const files = [...input.files].filter((file) => !input.accept || isImage(file.type));
  input.value = "";
  for (const file of files) attach(app, file);
}

export function progressBar({ isPending, showsProgress }) {
  return isPending && showsProgress
    ? '<div role="progressbar" style="width:32px;height:4px;background:#999"></div>'
    : "";
}

/** What the user's turn shows above its text. */
export function sentFiles({ attachments = [] }, attributes = "") {
  const shown = ({ name, url }) =>
    url ? `<img src="${escape(url)}" alt="${t("Uploaded image")}">` : `<span>${escape(name)}</span>`;
  return attachments.map((file) => `<div ${attributes}>${shown(file)}</div>`).join("");
}
