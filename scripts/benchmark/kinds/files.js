// The calls that send or make files: attachments, images and edits.

import assert from "node:assert/strict";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { chat, image, noise, picture, question } from "../exchanges.js";
import { tag } from "../inputs/random.js";
import { sourceFile } from "../inputs/texts.js";
import { following } from "./plain.js";
import { row } from "./rows.js";

const WITH_TEXT = row("With a text file");
const WITH_UPLOAD = row("With a picture to upload");
const IMAGE = row("An image");
const REVISION = row("An image's revision");
const EDIT = row("An edit");

const HUNKS = 3;

async function newFile(rig, extension, content) {
  const name = `${tag()}.${extension}`;
  await writeFile(join(rig.work, name), content);
  return name;
}

/** The lines that occur only once. */
const signaturesOf = (source) => source.match(/^def .*/gm);

function withSource(shape, source) {
  const turn = question(shape);
  return { ...turn, carries: [turn.prompt, ...signaturesOf(source)], waitsFor: ["upload"] };
}

export const textFile = {
  tool: "chat",
  rows: [WITH_TEXT],
  async play({ rig, time, shape }) {
    const source = sourceFile(shape.fileBytes);
    await time(chat(withSource(shape, source), { files: [await newFile(rig, "py", source)] }), WITH_TEXT);
  },
};

export const upload = {
  tool: "chat",
  rows: [WITH_UPLOAD],
  async play({ rig, time, shape }) {
    const png = await rig.chatgpt.png(noise(shape.uploadBytes));
    const checkSend = ({ uploads }) =>
      assert.ok(
        uploads.some(({ content }) => png.equals(Buffer.from(content))),
        "The picture did not arrive whole.",
      );
    const turn = { ...question(shape), checkSend, waitsFor: ["upload"] };
    await time(chat(turn, { images: [await newFile(rig, "png", png)] }), WITH_UPLOAD);
  },
};

export const imageAndRevision = {
  tool: "gpt_image_gen",
  rows: [IMAGE, REVISION],
  onlySite: "chatgpt",
  async play({ rig, time, shape }) {
    const first = await time(image(rig, picture(shape)), IMAGE);
    await time(image(rig, following(first, picture(shape)), { continuation_id: first.id }), REVISION);
  },
};

export const edit = {
  tool: "chat",
  rows: [EDIT],
  async play({ rig, time, shape, size }) {
    const source = sourceFile(shape.fileBytes / 2);
    const name = await newFile(rig, "py", source);
    const changed = signaturesOf(source)
      .filter((_, index) => index % 10 === 0)
      .slice(0, HUNKS * size);
    const renamed = (line) => line.replace("def ", "def checked_");
    // Like a model's, the line numbers are wrong.
    const hunks = changed.map((line) => `@@ -1,1 +1,1 @@\n-${line}\n+${renamed(line)}\n`);
    const turn = withSource(shape, source);
    turn.reply.text = `These names now say so.\n\n\`\`\`diff\n--- a/${name}\n+++ b/${name}\n${hunks.join("")}\`\`\``;
    const wanted = changed.reduce((text, line) => text.replace(line, renamed), source);
    const check = async () =>
      assert.ok((await readFile(join(rig.work, name), "utf8")) === wanted, "The edit is wrong.");
    await time({ ...chat(turn, { files: [name], edit: "apply" }), check }, EDIT);
  },
};
