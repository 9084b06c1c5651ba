import { describe } from "vitest";
import { headlessContract } from "./headless-contract.js";
import { steeringContract } from "./steering-contract.js";

describe("OpenCode", () => {
  headlessContract("opencode");
  steeringContract("opencode");
});
