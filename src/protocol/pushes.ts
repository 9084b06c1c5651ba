// A push's commits. Only the requester can read them, so the daemon asks it for them before it makes a card.
import { SaysoError } from "../base/error.js";

export const MAX_COMMITS = 5;
export const COMMIT_MAX_CHARS = 1000;

/** A push of one local branch, as far as its command tells. */
export interface Push {
  directory: string;
  branch: string;
  /** Where the command names neither, git's settings decide. */
  remote?: string;
  destination?: string;
  /** Changes when the branch moves. */
  pin: string;
}

export interface CommitList {
  /** The remote's branch, or for a new branch the remote, that lacked them when it was last fetched. */
  missingFrom: string;
  total: number;
  /** The newest few, each as its short id and its subject. */
  newest: string[];
}

/** Empty at first, which says that the requester can list commits. `pin` names the push that it then tried to read. */
export interface Pushing {
  pin?: string;
  commits?: CommitList;
}

export class CommitsWanted extends SaysoError {
  constructor(readonly push: Push) {
    super("commits_wanted", "the card needs the commits of this push", "post again with them in `pushing`");
  }
}
