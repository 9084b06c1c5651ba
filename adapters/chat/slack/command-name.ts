/** The slash command that the config names, with or without its slash. */
export const slashCommand = (configured = "approve"): string => configured.replace(/^\/?/, "/");
