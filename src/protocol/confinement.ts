/**
 * What a confined command may touch, as the judge has worked it out from the policy. Every path is absolute, and a glob
 * is written as in a rule. The requester adds what only it knows: the system's directories, the toolchains on its PATH
 * and their caches. Whatever a profile says, it keeps credentials, sayso's files and agents' settings out of reach.
 */
export interface Profile {
  /** The work trees that it may read and change. The first is the one whose package caches it uses. */
  projects: string[];
  /** The work trees that it may read, but not change. */
  viewed: string[];
  /** The temporary directories, which it shares with the agent's own tools. */
  scratch: string[];
  /** Globs of what else it may read, and of what else it may write. */
  reads: string[];
  writes: string[];
  /** Globs of what deny rules keep it from reading, and from writing. Both hold those of sayso's files that lie apart. */
  deniedReads: string[];
  deniedWrites: string[];
  /** It installs packages, so it may set up git's hooks however long it takes. */
  installs?: boolean;
}

/** What a requester says, with a command, about confining it. */
export interface Confining {
  /** The requester will enforce a profile, if the answer has one. */
  canConfine?: boolean;
  /** Without `canConfine`: why this machine cannot confine, with the remedy. A card that offers trust shows it. */
  cannotConfine?: string;
  /** Without `canConfine`: this agent has confined on this machine before, so what was to be confined now asks. */
  hasConfined?: boolean;
  /** With `canConfine`: confined processes of this session are still running, such as a dev server. */
  hasConfinedJobs?: boolean;
  /** A person wrote the command, so only a rule with `confined: true` confines it. */
  byPerson?: boolean;
  /** False if the project has no snapshots, so that what the command does to it could not be undone. */
  snapshots?: boolean;
}
