const BOX = /^[☑☐] /;

/** The label of an option that can be ticked, whatever box it had. The console ticks it before the daemon has answered. */
export function withBox(label: string, isTicked: boolean): string {
  return `${isTicked ? "☑" : "☐"} ${label.replace(BOX, "")}`;
}
