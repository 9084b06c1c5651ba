// Importing this sets a default for every outgoing connection of the process, whichever library makes it.
import { getDefaultAutoSelectFamilyAttemptTimeout, setDefaultAutoSelectFamilyAttemptTimeout } from "node:net";

/**
 * Node drops an attempt at one of a host's addresses after 250 ms and tries the next, so on a slow link without IPv6
 * no attempt ever ends well. This leaves time for a lost first packet too.
 */
const CONNECT_ATTEMPT_MS = 2500;

setDefaultAutoSelectFamilyAttemptTimeout(Math.max(CONNECT_ATTEMPT_MS, getDefaultAutoSelectFamilyAttemptTimeout()));
