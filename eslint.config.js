import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target/", "tests/standin/dist/", "profile/", "debug/"] },
  js.configs.recommended,
  {
    linterOptions: { reportUnusedDisableDirectives: "error" },
    rules: { eqeqeq: ["error", "smart"], "no-var": "error", "prefer-const": "error" },
  },
  { files: ["src/**/*.js", "tests/standin/pages/**/*.js"], languageOptions: { globals: globals.browser } },
  // Page scripts share one scope, and say what they take and give in `global` and `exported` comments.
  { files: ["src/turn/page/*.js"], languageOptions: { sourceType: "script" } },
  { files: ["*.js", "scripts/**/*.js", "tests/clients/**/*.js"], languageOptions: { globals: globals.nodeBuiltin } },
];
