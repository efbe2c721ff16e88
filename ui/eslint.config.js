import js from "@eslint/js";
import reactHooks from "eslint-plugin-react-hooks";
import typescript from "typescript-eslint";

export default typescript.config(
  { ignores: ["src/api/schema.d.ts", "public"] },
  js.configs.recommended,
  typescript.configs.recommended,
  reactHooks.configs.flat.recommended,
  {
    rules: {
      // Only a warning for the React compiler, which we do not use.
      "react-hooks/incompatible-library": "off",
      "no-restricted-syntax": [
        "error",
        { selector: "JSXAttribute[name.name='dangerouslySetInnerHTML']", message: "What agents write stays text." },
      ],
    },
  },
);
