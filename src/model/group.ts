import type { Request } from "./request.js";

export interface Member {
  number: number;
  request: Request;
}

/** The requests that one grouped card shows. The set never changes once it is stored. */
export interface Group {
  id: string;
  members: Member[];
}
