import js from "@eslint/js";
import globals from "globals";

export default [
  {
    ...js.configs.recommended,
    files: ["static/*.js"],
    // Browsers get these files as they are, with no build step.
    languageOptions: { ecmaVersion: 2022, sourceType: "script", globals: globals.browser },
  },
];
