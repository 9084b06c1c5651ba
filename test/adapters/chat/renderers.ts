import { BACKTICK_STAND_IN } from "../../../adapters/chat/discord/markdown.js";
import * as discord from "../../../adapters/chat/discord/render.js";
import * as slack from "../../../adapters/chat/slack/render.js";
import * as telegram from "../../../adapters/chat/telegram/render.js";
import { readMessage as readDiscord } from "../../rigs/chat/discord/content.js";
import { readMessage as readSlack } from "../../rigs/chat/slack/content.js";
import { readKeyboard, readText } from "../../rigs/chat/telegram/content.js";

/** `show` renders a message and reads it as the platform's rig would, which throws if it is over a limit. */
export const RENDERERS = [
  {
    name: "telegram",
    fits: telegram.fits,
    show(message) {
      const { text, entities, reply_markup } = telegram.render(message);
      const params = { text, entities, caption: text, caption_entities: entities };
      return { ...readText(params, Boolean(message.file)), buttons: readKeyboard(reply_markup) };
    },
  },
  {
    name: "slack",
    fits: slack.fits,
    show(message) {
      const { links, ...seen } = readSlack(slack.render(message), true);
      return { ...seen, unfurls: links };
    },
  },
  {
    name: "discord",
    fits: discord.fits,
    show(message) {
      const { body, files } = discord.render(message);
      const uploads = files.map(({ name, data }) => ({ name, content: data }));
      const seen = readDiscord(body, uploads);
      const exact = uploads.find(({ name }) => name === "exact.txt")?.content;
      // A reader takes a stand-in for a backtick only because the exact text is there.
      const code = seen.code.map((text) => (exact ? text.replaceAll(BACKTICK_STAND_IN, "`") : text));
      return { ...seen, code, exact };
    },
  },
];
