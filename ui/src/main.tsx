import { QueryClientProvider } from "@tanstack/react-query";
import { RouterProvider } from "@tanstack/react-router";
import { createRoot } from "react-dom/client";
import { cache } from "./api/cache";
import { router } from "./app/router";
import { Toasts } from "./design/Toasts";
import "./design/theme.css";

// Radix looks under this name for the nonce that lets it add its scroll-locking style.
Object.assign(globalThis, {
  __webpack_nonce__: document.querySelector<HTMLMetaElement>("meta[name=style-nonce]")?.content,
});

createRoot(document.getElementById("root")!).render(
  <QueryClientProvider client={cache}>
    <RouterProvider router={router} />
    <Toasts />
  </QueryClientProvider>,
);
