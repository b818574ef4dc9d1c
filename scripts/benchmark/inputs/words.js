// Sentences in four languages, and the names that code and tables use.

import { between, oneOf, several } from "./random.js";

const list = (words) => words.split(" ");

const NOUNS = list(
  "cache queue invoice harbour replica sensor budget parser tenant glacier contract index orchard deadline vaccine " +
    "ledger turbine schema shipment café kernel forecast archive résumé socket estuary quota compiler survey tariff",
);
const VERBS = list("delays replaces exceeds shadows feeds outlives confirms splits drains misreads doubles protects");
const ADJECTIVES = list(
  "stale regional second unsigned naïve weekly shared fragile cheapest older read-only São-Paulo",
);
const ENDINGS = [".", ".", ".", "?", " (mostly).", " — or so it seems.", "; that’s “by design”.", " & more.", " 🙂"];

const CJK = [
  {
    words: list("缓存 队列 发票 港口 需要 已经 超过 预算 我们 的 在 数据库 重新 计算 用户 请求 延迟"),
    space: "",
    end: "。",
  },
  {
    words: list("キャッシュ 請求書 港 は が を に 確認 します 遅れて います データ 予算 新しい 設定"),
    space: "",
    end: "。",
  },
  { words: list("캐시가 요청을 다시 계산합니다 예산이 항구에서 새로운 설정은 지연을 줄입니다"), space: " ", end: "." },
];

export const noun = () => oneOf(NOUNS);

export const identifier = () => `${oneOf(VERBS)}_${noun()}`.normalize("NFD").replace(/\W/g, "");

export const amount = () => between(1, 999_999) / 100;

function phrase() {
  const words = `${oneOf(ADJECTIVES)} ${noun()}`;
  return oneOf([words, words, words, `**${words}**`, `\`${identifier()}()\``, `${noun()} of ${amount()}%`]);
}

export const sentence = () => `The ${phrase()} ${oneOf(VERBS)} the ${phrase()}${oneOf(ENDINGS)}`;

export function cjkSentences(count) {
  const { words, space, end } = oneOf(CJK);
  return several(count, () => several(between(5, 12), () => oneOf(words)).join(space) + end).join(space);
}
