import type { Installer, Trouble } from "./installer.js";

/** For an agent that has the hook both user-wide and in a project. The user-wide one stays, since it covers every project. */
export function doubleHookTroubles({ name, title }: Pick<Installer, "name" | "title">): Trouble[] {
  const message = `${title} has the hook both user-wide and in this project, so each step is checked twice, and "allow once" may be denied as a duplicate`;
  const remedy = `start each job here with SAYSO_JOB=NAME SAYSO_PARK_AFTER=2m, in place of the hook's --kind and --park-after; then run: sayso install ${name} --project --uninstall`;
  return [{ level: "warning", message, remedy }];
}
