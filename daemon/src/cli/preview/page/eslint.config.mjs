import js from "@eslint/js";
import globals from "globals";

// The page loads these files as classic scripts, which share one scope.
export default [
  js.configs.recommended,
  { files: ["*.js"], languageOptions: { sourceType: "script", globals: globals.browser } },
  { rules: { "no-restricted-properties": ["error", { property: "innerHTML" }] } },
];
