// The three requests of a ChatGPT upload.

import { config } from "../config.js";
import { lines } from "../streams.js";
import { isImage } from "../uploads.js";

async function isProcessed(wire, file_id, details) {
  if (config.page !== "shell") return (await wire.call(`/files/${file_id}/uploaded`, {})).ok;
  let last;
  for await (const line of lines(await wire.call("/files/process_upload_stream", { file_id, ...details }))) last = line;
  return JSON.parse(last).event === "file.processing.completed";
}

export async function upload(wire, file, chip) {
  const details = { file_name: file.name, use_case: isImage(file.type) ? "multimodal" : "my_files" };
  const created = await (await wire.call("/files", { ...details, file_size: file.size })).json();
  Object.assign(chip, { id: created.file_id, name: created.file_name });
  wire.app.redraw();
  const put = await fetch(created.upload_url, {
    method: "PUT",
    headers: { "x-ms-blob-type": "BlockBlob" },
    body: file,
  });
  if (!put.ok || !(await isProcessed(wire, chip.id, details))) throw new Error("The upload failed.");
  if (!isImage(file.type)) return;
  const { width, height } = await createImageBitmap(file).catch(() => ({}));
  Object.assign(chip, { width, height, url: await wire.imageUrl(chip.id) });
}
