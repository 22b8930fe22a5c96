// The page's theme colours as RGB channels, for deck.gl and for choosing legible text.

const probe = document.createElement("canvas").getContext("2d", {willReadFrequently: true});

function channels(colour) {
  probe.clearRect(0, 0, 1, 1);
  probe.fillStyle = colour;
  probe.fillRect(0, 0, 1, 1);
  return [...probe.getImageData(0, 0, 1, 1).data.slice(0, 3)];
}

function luminance(colour) {
  const [red, green, blue] = channels(colour).map((value) => (value / 255) ** 2.2);
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

export const textColourOn = (colour) => (luminance(colour) > 0.24 ? "#10181b" : "#fff");

export function themeOf(node) {
  const style = getComputedStyle(node);
  const background = style.getPropertyValue("--st-background-color");
  return {
    background: channels(background),
    foreground: channels(style.getPropertyValue("--st-text-color")),
    isDark: luminance(background) < 0.2,
  };
}
