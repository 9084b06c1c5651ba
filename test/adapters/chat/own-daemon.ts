import { test as base } from "../../support/fixtures.js";
import { clockSlower } from "./clock.js";
import { channelConfig } from "./platforms.js";
import { PATIENT, Room, serveChannels } from "./room.js";

const withRigs = base.extend({
  startRig: async ({ box }, use) => {
    const rigs = [];
    await use(async (platform, options = {}) => {
      const rig = await platform.start({ ...PATIENT, ...options });
      rigs.push(rig);
      return rig;
    });
    await box.daemon?.end();
    await Promise.all(rigs.map((rig) => rig.close()));
  },

  inOneMoment: async ({ box }, use) => use(clockSlower(box)),

  /** A connected daemon with one channel. `configure` gives changes to its block, and the rest of the config. */
  openRoom: async ({ box, startRig }, use) => {
    await use(async (platform, rigOptions = {}, configure = (_rig) => ({})) => {
      const rig = await startRig(platform, rigOptions);
      const { channel, ...config } = configure(rig);
      await serveChannels(box, { [platform.name]: channelConfig(rig, channel) }, config);
      const room = new Room(box, rig);
      await room.reaches("connected");
      return room;
    });
  },
});

/**
 * For tests that break something: each gets a daemon and rigs of its own. The platforms run side by side, but each one's
 * tests in turn, since a dozen daemons that start at once starve each other.
 */
export const test = withRigs.sequential;
