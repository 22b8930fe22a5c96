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

  // Back. Streamlit adds to the history at every change of the address, also when a page only completes its
  // own. Here one click or key press makes one entry, as does a run of typing in a box that finds as it goes.
  let hasActed = true;
  let finder = null;
  on(["pointerdown", "click", "keydown", "input"], ({ type, target }) => {
    if (target !== finder && (type !== "input" || target.type === "search")) hasActed = true;
    if (target !== finder || type === "pointerdown") finder = null;
    if (type === "input" && target.type === "search") finder = target;
  });
  on(["popstate"], () => (finder = null));
  history.pushState = (...entry) => {
    History.prototype[hasActed ? "pushState" : "replaceState"].apply(history, entry);
    hasActed = false;
  };

  // Double clicks. By the second click the page may have put another button under the pointer.
  const BUTTON = `${testId("stButton", "stFormSubmitButton", "stDownloadButton")},[role="menuitem"]`;
  let beganOnButton = false;
  on(["mousedown", "mouseup", "click", "dblclick"], (event) => {
    if (event.detail === 1) beganOnButton = Boolean(event.target.closest?.(BUTTON));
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
  const faults = new Map(); // by key: kept until the field is entered again, even if it is drawn anew
  const notes = new CSSStyleSheet();
  document.adoptedStyleSheets.push(notes);
  let typedIn = null; // the box of a list in which something was typed, and no choice made since

  const dateFault = (field) => {
    const segments = [...field.querySelectorAll('[role="spinbutton"]')];
    const blank = segments.filter((segment) => segment.hasAttribute("data-placeholder"));
    if (blank.length === segments.length) return null;
    // The note quotes the entry, because Streamlit puts another value in the box.
    if (blank.length) return `Not complete: ${blank[0].parentElement.textContent.replace(/[^\w:–-]/g, "")}`;
    const parts = (type) => segments.filter((one) => one.dataset.type === type).map((one) => +one.textContent);
    const [years, months, days] = ["year", "month", "day"].map(parts);
    const exists = (day, index) => new Date(years[index], months[index] - 1, day).getDate() === day;
    const wrong = days.findIndex((day, index) => !exists(day, index));
    if (wrong < 0) return null;
    return `No such day: ${years[wrong]}-${String(months[wrong]).padStart(2, "0")}-${days[wrong]}`;
  };

  const faultOf = (field) => {
    const number = field.querySelector('input[type="number"]');
    if (number?.validity.badInput) return "Not a number";
    if (number?.validity.rangeOverflow || number?.validity.rangeUnderflow) {
      const limit = (text) => (Math.abs(text) >= 1e15 ? null : +text); // Streamlit's stand-in for none
      const [lowest, highest] = [number.min, number.max].map(limit);
      if (lowest === null) return `At most ${highest}`;
      return highest === null ? `At least ${lowest}` : `From ${lowest} to ${highest}`;
    }
    if (number && keyOf(field).endsWith("-whole") && !Number.isInteger(+number.value)) return "No fractions";
    if (field.contains(typedIn) && typedIn.value) return "Choose from the list, or press Enter";
    const refusal = field.querySelector(DATE) ? "Too early or too late" : "Needed";
    const error = field.querySelector('[role="alert"]') && refusal;
    const date = dateFault(field);
    return date ? `${date}\nType it, or press Delete` : error;
  };

  const NOTE_WIDTH = 240; // at most, in pixels
  // A note floats, or it would move a button from under the pointer in the middle of a click.
  const showFaults = (button, words) => {
    const left = (key) => document.querySelector(`.${key}`)?.getBoundingClientRect().left ?? 0;
    const side = (key) => (left(key) > innerWidth - NOTE_WIDTH ? "right" : "left");
    const rule = (key, text) => `.${key}::after {
      content: "${CSS.escape(text)}"; position: absolute; top: calc(100% - 4px); ${side(key)}: 4px;
      z-index: 1; padding: 0 6px; border-radius: 4px; background: #c4291f; color: white;
      font-size: 0.85rem; white-space: pre; pointer-events: none; }
      ${testId("stHorizontalBlock")}:has(> .${key}) { overflow: visible; }`;
    const rules = [...faults].map(([key, fault]) => rule(key, fault.words));
    notes.replaceSync([...rules, ...(button ? [rule(keyOf(button), words)] : [])].join(""));
  };

  const check = (field) => {
    const words = faultOf(field);
    if (!words) return;
    const isInPopover = Boolean(field.closest(testId("stPopoverBody")));
    faults.set(keyOf(field), { words, scope: scopeOf(field), label: labelOf(field), isInPopover });
    showFaults();
  };

  // Give whether the save must be stopped. A field that the page has taken away no longer counts.
  const refuses = (button) => {
    const scope = scopeOf(button);
    document.querySelectorAll(`[class*="st-key-field-${scope}-"]`).forEach(check);
    const counts = ([key, fault]) => fault.scope === scope && (fault.isInPopover || document.querySelector(`.${key}`));
    const fault = [...faults].find(counts)?.[1];
    if (fault) showFaults(button, `Not saved. Check “${fault.label ?? "the marked box"}”.`);
    return Boolean(fault);
  };

  // The field being left is looked at before Streamlit has seen the event, and so before it resets it.
  const FLOATING = `${testId("stDateInputCalendar")},[role="listbox"]`;
  const forgive = (field) => faults.delete(keyOf(field)) && showFaults();
  const leavesBy = ({ key }) => key === "Escape" || (key === "Tab" && Boolean(typedIn));
  let entered = null;
  on(["pointerdown", "focusout", "keydown"], (event) => {
    if (!event.isTrusted) return; // an open list sends a focusout of its own
    const from = document.activeElement?.closest(FIELD) ?? event.target.closest?.(FIELD);
    const to = event.type === "focusout" ? event.relatedTarget : event.target;
    if (to?.closest?.(FLOATING) || ["Enter", "Escape"].includes(event.key)) typedIn = null;
    if (event.type === "pointerdown" && to.closest?.(FLOATING) && entered) forgive(entered);
    const isLeaving = event.type === "keydown" ? leavesBy(event) : !from?.contains(to);
    if (from && isLeaving && !to?.closest?.(FLOATING)) check(from);
    if (event.type === "focusout") typedIn = null;
  });
  on(["pointerdown", "keydown", "input"], (event) => {
    const field = event.target.closest?.(FIELD);
    if (!field || ["Escape", "Tab", "Enter"].includes(event.key)) return;
    entered = field;
    // A click into a date is no correction: the box may have been emptied, and a boost would then never end.
    const isLook = event.type === "pointerdown" && field.querySelector('[role="spinbutton"]');
    if (!isLook || event.target.closest('[data-testid$="ClearButton"]')) forgive(field);
    if (event.type === "input" && event.target.matches('[role="combobox"]')) typedIn = event.target;
  });
  on(["click"], (event) => {
    const button = event.target.closest?.("button")?.closest(SAVE);
    if (button && refuses(button)) swallow(event);
  });

  // Enter. In a batched form it saves; in a date box Streamlit ignores it, but takes the date once it is left.
  on(["keydown"], (event) => {
    if (event.key !== "Enter" || !event.target.matches?.('input:not([role="combobox"]), [role="spinbutton"]')) return;
    const field = event.target.closest(FIELD);
    const save = event.target.closest(testId("stForm"))?.querySelector(SAVE);
    const date = event.target.closest(DATE);
    if (field) check(field);
    if (date) {
      swallow(event);
      date.tabIndex = -1;
      date.style.outline = "none";
      date.focus();
    } else if (save && refuses(save)) swallow(event);
  });
}
