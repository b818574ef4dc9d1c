// The model and effort that a page's picker shows, and their names on each site's wire.

import { config, setup } from "./config.js";

export const EFFORTS = ["low", "medium", "high", "xhigh", "max"];
const CHATGPT_EFFORTS = {
  low: [""],
  medium: ["-thinking", "standard"],
  high: ["-thinking", "extended"],
  xhigh: ["-thinking", "max"],
  max: ["-pro", "standard"],
};

export class Choice {
  constructor({ model, effort }) {
    Object.assign(this, { model, effort });
  }

  /** With nothing chosen yet, the default is the checked row. */
  get row() {
    const named = (wanted) => config.models.find(({ id }) => id === wanted);
    return named(this.model) ?? named(config.defaultModel) ?? { id: config.defaultModel, label: "" };
  }

  /** Tells whether the picker took the change. */
  change(changes) {
    if (!setup.stuck_picker) Object.assign(this, { model: this.row.id }, changes);
    return !setup.stuck_picker;
  }

  get onWire() {
    const { row } = this;
    if (config.page.startsWith("claude")) return { model: row.id, effort: row.lacks_effort ? undefined : this.effort };
    const [ending, effort] = CHATGPT_EFFORTS[setup.efforts_limited_until ? "low" : this.effort];
    return { model: this.model === "auto" && !ending ? "auto" : row.id + ending, effort };
  }
}
