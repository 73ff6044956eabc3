{
  const dial = document.getElementById("context");
  const turn = () => {
    for (const part of document.querySelectorAll("#dial [data-setting]")) {
      const shown = part.dataset.setting === dial.value;
      part.toggleAttribute("hidden", !shown);
      if (shown && part.dataset.context) dial.setAttribute("aria-valuetext", part.dataset.context);
    }
  };
  dial.addEventListener("input", turn);
  turn();
}
