// Corrections to how Streamlit's page handles Back, double clicks, Esc, Enter and unfinished fields. It finds a form's
// fields and save buttons by `field_key` and `save_key`. Streamlit runs it again whenever it draws it.
if (!window.rankdeskIsInstalled) {
  window.rankdeskIsInstalled = true;
  const testId = (...ids) => ids.map((id) => `[data-testid="${id}"]`).join(",");
  const on = (types, handler) => types.forEach((type) => addEventListener(type, handler, true));
  const swallow = (event) => {
    event.preventDefault();
    event.stopImmediatePropagation();
  };

  // Back. Streamlit adds a history entry at every change of the URL, also when a page only fills in its own
  // parameters. Here one click or key press makes one entry, as does a run of typing in a search-as-you-type box.
  let hasActed = true;
  let searchBox = null;
  on(["pointerdown", "click", "keydown", "input"], ({ type, target }) => {
    if (target !== searchBox && (type !== "input" || target.type === "search")) hasActed = true;
    if (target !== searchBox || type === "pointerdown") searchBox = null;
    if (type === "input" && target.type === "search") searchBox = target;
  });
  on(["popstate"], () => (searchBox = null));
  history.pushState = (...pushed) => {
    History.prototype[hasActed ? "pushState" : "replaceState"].apply(history, pushed);
    hasActed = false;
  };

  // Double clicks. By the second click the page may have put another button under the pointer.
  const BUTTON = `${testId("stButton", "stFormSubmitButton", "stDownloadButton")},[role="menuitem"]`;
  const REPEATABLE = '[class*="st-key-repeatable-"]';
  let beganOnButton = false;
  on(["mousedown", "mouseup", "click", "dblclick"], (event) => {
    if (event.detail === 1) beganOnButton = Boolean(event.target.closest?.(BUTTON)) && !event.target.closest(REPEATABLE);
    else if (event.detail > 1 && beganOnButton) swallow(event);
  });

  // Esc. A saved form gets new buttons, and the focus, on which closing a dialog depends, falls to the page.
  on(["keydown"], ({ key, target }) => {
    if (key !== "Escape" || target !== document.body) return;
    document.querySelector(`${testId("stDialog")} button[aria-label="Close"]`)?.click();
  });

  // Unfinished fields. Streamlit keeps an invalid entry from the server, or quietly puts back the last valid
  // one, so a save would store something else than was typed.
  const FIELD = '[class*="st-key-field-"]';
  const SAVE = '[class*="st-key-save-"]';
  const DATE = testId("stDateInput");
  const keyOf = (element) => [...element.classList].find((name) => name.startsWith("st-key-"));
  const scopeOf = (element) => keyOf(element).split("-")[3];
  const labelOf = (field) => field.querySelector(`${testId("stWidgetLabel")} p`)?.textContent;
  const errors = new Map(); // by key; an error lasts until the field is entered again, even if it is redrawn
  const errorStyles = new CSSStyleSheet();
  document.adoptedStyleSheets.push(errorStyles);
  let pendingCombobox = null; // a select box's input that has typed text but no choice yet

  const dateError = (field) => {
    const segments = [...field.querySelectorAll('[role="spinbutton"]')];
    const blank = segments.filter((segment) => segment.hasAttribute("data-placeholder"));
    if (blank.length === segments.length) return null;
    // The note quotes the entry, because Streamlit puts another value in the box.
    if (blank.length) return `Not complete: ${blank[0].parentElement.textContent.replace(/[^\w:–-]/g, "")}`;
    const parts = (type) =>
      segments.filter((segment) => segment.dataset.type === type).map((segment) => +segment.textContent);
    const [years, months, days] = ["year", "month", "day"].map(parts);
    const exists = (day, index) => new Date(years[index], months[index] - 1, day).getDate() === day;
    const invalid = days.findIndex((day, index) => !exists(day, index));
    if (invalid < 0) return null;
    return `No such day: ${years[invalid]}-${String(months[invalid]).padStart(2, "0")}-${days[invalid]}`;
  };

  const fieldError = (field) => {
    const number = field.querySelector('input[type="number"]');
    if (number?.validity.badInput) return "Not a number";
    if (number?.validity.rangeOverflow || number?.validity.rangeUnderflow) {
      const limit = (text) => (Math.abs(text) >= 1e15 ? null : +text); // Streamlit's value for "no limit"
      const [lowest, highest] = [number.min, number.max].map(limit);
      if (lowest === null) return `At most ${highest}`;
      return highest === null ? `At least ${lowest}` : `From ${lowest} to ${highest}`;
    }
    if (number && keyOf(field).endsWith("-whole") && !Number.isInteger(+number.value)) return "No fractions";
    if (field.contains(pendingCombobox) && pendingCombobox.value) return "Choose from the list, or press Enter";
    const refusal = field.querySelector(DATE) ? "Too early or too late" : "Needed";
    const error = field.querySelector('[role="alert"]') && refusal;
    const date = dateError(field);
    return date ? `${date}\nType it, or press Delete` : error;
  };

  const NOTE_WIDTH = 240; // at most, in pixels
  // Show each error as a note under its field, and `message` under `button`. A note is positioned absolutely, or it
  // would move a button from under the pointer in the middle of a click.
  const showErrors = (button, message) => {
    const left = (key) => document.querySelector(`.${key}`)?.getBoundingClientRect().left ?? 0;
    const side = (key) => (left(key) > innerWidth - NOTE_WIDTH ? "right" : "left");
    const rule = (key, text) => `.${key}::after {
      content: "${CSS.escape(text)}"; position: absolute; top: calc(100% - 4px); ${side(key)}: 4px;
      z-index: 1; padding: 0 6px; border-radius: 4px; background: #c4291f; color: white;
      font-size: 0.85rem; white-space: pre; pointer-events: none; }
      ${testId("stHorizontalBlock")}:has(> .${key}) { overflow: visible; }`;
    const rules = [...errors].map(([key, entry]) => rule(key, entry.message));
    errorStyles.replaceSync([...rules, ...(button ? [rule(keyOf(button), message)] : [])].join(""));
  };

  const validate = (field) => {
    const message = fieldError(field);
    if (!message) return;
    const isInPopover = Boolean(field.closest(testId("stPopoverBody")));
    errors.set(keyOf(field), { message, scope: scopeOf(field), label: labelOf(field), isInPopover });
    showErrors();
  };

  // Return whether the save must be stopped, and show why. A field that the page has removed no longer counts.
  const blocksSave = (button) => {
    const scope = scopeOf(button);
    document.querySelectorAll(`[class*="st-key-field-${scope}-"]`).forEach(validate);
    const applies = ([key, entry]) =>
      entry.scope === scope && (entry.isInPopover || document.querySelector(`.${key}`));
    const entry = [...errors].find(applies)?.[1];
    if (entry) showErrors(button, `Not saved. Check “${entry.label ?? "the marked box"}”.`);
    return Boolean(entry);
  };

  // Validate a field as it is left, in the capture phase, before Streamlit sees the event and resets the field.
  const FLOATING = `${testId("stDateInputCalendar")},[role="listbox"]`;
  const clearError = (field) => errors.delete(keyOf(field)) && showErrors();
  const leavesBy = ({ key }) => key === "Escape" || (key === "Tab" && Boolean(pendingCombobox));
  let activeField = null;
  on(["pointerdown", "focusout", "keydown"], (event) => {
    if (!event.isTrusted) return; // an open list sends a focusout of its own
    const from = document.activeElement?.closest(FIELD) ?? event.target.closest?.(FIELD);
    const to = event.type === "focusout" ? event.relatedTarget : event.target;
    if (to?.closest?.(FLOATING) || ["Enter", "Escape"].includes(event.key)) pendingCombobox = null;
    if (event.type === "pointerdown" && to.closest?.(FLOATING) && activeField) clearError(activeField);
    const isLeaving = event.type === "keydown" ? leavesBy(event) : !from?.contains(to);
    if (from && isLeaving && !to?.closest?.(FLOATING)) validate(from);
    if (event.type === "focusout") pendingCombobox = null;
  });
  on(["pointerdown", "keydown", "input"], (event) => {
    const field = event.target.closest?.(FIELD);
    if (!field || ["Escape", "Tab", "Enter"].includes(event.key)) return;
    activeField = field;
    // A click into a date is no correction: the box may have been emptied, and a boost would then never end.
    const isClickIntoDate = event.type === "pointerdown" && field.querySelector('[role="spinbutton"]');
    if (!isClickIntoDate || event.target.closest('[data-testid$="ClearButton"]')) clearError(field);
    if (event.type === "input" && event.target.matches('[role="combobox"]')) pendingCombobox = event.target;
  });
  on(["click"], (event) => {
    const button = event.target.closest?.("button")?.closest(SAVE);
    if (button && blocksSave(button)) swallow(event);
  });

  // Enter. In a batched form it saves; in a date box Streamlit ignores it, but takes the date once it is left.
  on(["keydown"], (event) => {
    if (event.key !== "Enter" || !event.target.matches?.('input:not([role="combobox"]), [role="spinbutton"]')) return;
    const field = event.target.closest(FIELD);
    const save = event.target.closest(testId("stForm"))?.querySelector(SAVE);
    const date = event.target.closest(DATE);
    if (field) validate(field);
    if (date) {
      swallow(event);
      date.tabIndex = -1;
      date.style.outline = "none";
      date.focus();
    } else if (save && blocksSave(save)) swallow(event);
  });
}
