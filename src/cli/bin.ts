#!/usr/bin/env node
import { hookArguments } from "../../adapters/agents/hook/options.js";
import { runHook } from "../../adapters/agents/hook/run.js";

// A hook runs before every command, so it does without the rest of the CLI.
const hookArgs = hookArguments(process.argv.slice(2));
if (hookArgs) void runHook(hookArgs);
else void import("./main.js");
