export const THEMES = ["system", "light", "dark"] as const;
export type Theme = (typeof THEMES)[number];

export function currentTheme() {
  return (document.documentElement.dataset.theme ?? "system") as Theme;
}

/** public/theme.js applies it at the next load. */
export function setTheme(theme: Theme) {
  localStorage.setItem("theme", theme);
  document.documentElement.dataset.theme = theme;
}
