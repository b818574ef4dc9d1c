// The composer's file input, and the chips of its attachments.
/* global all, composerOf, findEditor, label */
/* exported removeButtons, removeAttachment, fileInput, hasFileInput, attachText, attachedFiles */

/**
 * One button for each attachment. A chip can have a second, before it, that opens the file and bears its name.
 * They may show only under the pointer.
 * @param {Selectors} selectors
 */
function removeButtons(selectors) {
  const editor = findEditor(selectors);
  if (!editor) return [];
  const composer = composerOf(editor);
  const lists = selectors.remove_attachment.map((selector) => /** @type {HTMLElement[]} */ ([...composer.querySelectorAll(selector)]));
  const opensFile = (/** @type {HTMLElement} */ button, /** @type {HTMLElement[]} */ buttons) => {
    const next = buttons[buttons.indexOf(button) + 1];
    if (!next || label(next) === label(button)) return false;
    const inChip = buttons.filter((other) => next.parentElement?.contains(other));
    const bearsName = label(next).includes(label(button)) && composer.textContent?.includes(label(button));
    return bearsName || (inChip.length === 2 && inChip[0] === button);
  };
  const removers = lists.map((buttons) => buttons.filter((button) => !opensFile(button, buttons)));
  return removers.reduce((most, buttons) => (buttons.length > most.length ? buttons : most), []);
}

/** @param {{ selectors: Selectors }} request */
function removeAttachment({ selectors }) {
  const button = removeButtons(selectors).at(-1);
  button?.click();
  return Boolean(button);
}

/**
 * The inputs that name types take only those.
 * @param {{ selectors: Selectors }} request
 */
function fileInput({ selectors }) {
  const editor = findEditor(selectors);
  const scopes = editor ? [composerOf(editor), document] : [];
  return scopes.flatMap((scope) => selectors.file_input.map((selector) => scope.querySelector(selector))).find(Boolean) ?? null;
}

/** @param {{ selectors: Selectors }} request */
function hasFileInput(request) {
  return fileInput(request) !== null;
}

/**
 * Puts text in the input as a file, which is never on the disk.
 * @param {{ selectors: Selectors, name: string, text: string }} request
 */
function attachText(request) {
  const input = fileInput(request);
  if (!(input instanceof HTMLInputElement)) return false;
  const transfer = new DataTransfer();
  transfer.items.add(new File([request.text], request.name, { type: "text/plain" }));
  input.files = transfer.files;
  for (const name of ["input", "change"]) input.dispatchEvent(new Event(name, { bubbles: true }));
  return true;
}

/**
 * How many of the files the composer names, and whether it shows an upload under way.
 * @param {{ selectors: Selectors, stems: string[] }} request
 */
function attachedFiles({ selectors, stems }) {
  const editor = findEditor(selectors);
  const composer = editor ? composerOf(editor) : document.createElement("div");
  const labels = [...composer.querySelectorAll("[aria-label], [alt], [title]")].flatMap((element) =>
    ["aria-label", "alt", "title"].map((name) => element.getAttribute(name)),
  );
  const shown = (composer.textContent ?? "").replace(editor?.textContent ?? "", "") + labels.join("\n");
  return { named: stems.filter((stem) => shown.includes(stem)).length, busy: all(selectors.upload_progress, [composer]).length > 0 };
}
