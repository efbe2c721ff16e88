import { lazy } from "react";

// None of these is part of a page's first load.
export const DocumentDialog = lazy(() => import("./DocumentDialog"));
export const FileDialog = lazy(() => import("./FileDialog"));
export const NewDocumentDialog = lazy(() => import("./NewDocumentDialog"));
export const ProductDialog = lazy(() => import("./ProductDialog"));
