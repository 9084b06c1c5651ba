import { describe } from "vitest";
import { AGENTS } from "../recorded.js";
import { headlessContract } from "./headless-contract.js";

describe.each(AGENTS)("%s", headlessContract);
