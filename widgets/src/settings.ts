/** The settings form. Keys travel in a message to the kernel, and are never part of the widget's state. */
import type { AnyWidget } from "@anywidget/types";
import { Channel } from "./core/channel.ts";
import { mount } from "./core/host.ts";
import marks from "./core/marks.css";
import { type Options, SettingsForm } from "./settings/form.ts";
import styles from "./settings/settings.css";

const widget: AnyWidget<{ options: Options }> = {
  render({ model, el }) {
    new SettingsForm(new Channel(model), () => model.get("options"), mount(el, [marks, styles]));
  },
};

export default widget;
