import type { Installer, Trouble } from "./installer.js";

/** For an agent that has the hook both user-wide and in a project. It runs both, and "allow once" releases only one. */
export function doubleHookTroubles({ name, title }: Pick<Installer, "name" | "title">): Trouble[] {
  const message = `${title} has the hook both user-wide and in this project, so "allow once" may be denied as a duplicate`;
  return [{ level: "warning", message, remedy: `remove one with sayso install ${name} --uninstall [--project]` }];
}
