import tailwindcss from "@tailwindcss/vite";
import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

// Small shared pieces would each cost more as a file than they weigh. The heavy ones stay apart.
const COMMON = {
  name: "common",
  test: /lucide-react|src\/(api|lib|design|domain)\/(?!Markdown|Code|highlight|grammars|Differences)/,
  minShareCount: 3,
};

export default defineConfig({
  plugins: [react(), tailwindcss()],
  resolve: { alias: { "@": "/src" } },
  build: {
    outDir: "../src/headcount/server/web/static",
    emptyOutDir: true,
    // In kB, before compression. A test holds the first load to its own, compressed limit.
    chunkSizeWarningLimit: 600,
    // The content security policy allows no inlined font.
    assetsInlineLimit: 0,
    // What every page needs compresses better as one file than as forty.
    rolldownOptions: { output: { codeSplitting: { groups: [{ name: "shell", tags: ["$initial"] }, COMMON] } } },
  },
  // For `npm run dev`, beside `headcount up`. The Host header is kept, so the server sees its own origin.
  server: { host: "127.0.0.1", proxy: { "/api": { target: "http://127.0.0.1:3100", ws: true } } },
});
