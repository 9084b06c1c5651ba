import type { Host } from "../base/host.js";
import { maskText } from "../base/secrets.js";
import type { Workplace } from "../model/assessment.js";
import { Budget } from "../paths/budget.js";
import { Disk, nameOf } from "../paths/disk.js";
import { Projects } from "../paths/projects.js";
import { branchOf } from "../shell/runs/repositories.js";

/** The project and branch around a directory. They only label a card, so one that cannot be read is left out. */
export function workplaceOf(cwd: string, host: Host): Workplace | undefined {
  try {
    const disk = new Disk(host, new Budget());
    const projects = new Projects(disk, disk.resolve(cwd).path);
    const { home } = host;
    const tree = projects.own;
    if (tree === undefined) return { home };
    const branch = branchOf(tree, disk);
    return { home, project: maskText(nameOf(projects.inMainTree(tree))), branch: branch && maskText(branch) };
  } catch {
    return undefined;
  }
}
