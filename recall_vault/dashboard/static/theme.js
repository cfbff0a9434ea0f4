// A classic script, so that the theme is set before the first paint.
{
  const system = matchMedia("(prefers-color-scheme: dark)");
  const apply = () => {
    document.documentElement.dataset.theme = localStorage.getItem("theme") ?? (system.matches ? "dark" : "light");
    dispatchEvent(new Event("themechange"));
  };
  apply();
  system.addEventListener("change", apply);
  addEventListener("click", (event) => {
    if (!event.target.closest("#theme")) return;
    const wantsDark = document.documentElement.dataset.theme !== "dark";
    if (wantsDark === system.matches) localStorage.removeItem("theme");
    else localStorage.setItem("theme", wantsDark ? "dark" : "light");
    apply();
  });
}
