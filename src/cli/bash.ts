export { exitStatusOf, signalStatus, startBash } from "../base/bash.js";
