// The few system calls that reach past namespaces and mounts, refused by a filter in classic BPF.
import { constants } from "node:os";

interface Processor {
  /** The kernel's AUDIT_ARCH value. */
  id: number;
  ioctl: number;
  socket: number;
  /** add_key, request_key and keyctl: the kernel's keyrings hold credentials. */
  keyrings: number[];
}

const PROCESSORS: Partial<Record<string, Processor>> = {
  x64: { id: 0xc000003e, ioctl: 16, socket: 41, keyrings: [248, 249, 250] },
  arm64: { id: 0xc00000b7, ioctl: 29, socket: 198, keyrings: [217, 218, 219] },
};
/** It can open sockets without the calls that this filter sees. */
const IO_URING_SETUP = 425;
/** The calls of the x32 ABI start here. */
const X32_CALLS = 0x40000000;
/** TIOCSTI and TIOCLINUX would type into the shell that shares the terminal. */
const TYPING = [0x5412, 0x541c];
/** Such a socket reaches the host of a virtual machine, from any network namespace. */
const AF_VSOCK = 40;

type Instruction = [code: number, skipIfTrue: number, skipIfFalse: number, value: number];

const OFFSETS = { call: 0, processor: 4, first: 16, second: 24 };
const load = (field: keyof typeof OFFSETS): Instruction => [0x20, 0, 0, OFFSETS[field]];
const refuse = (errno: number): Instruction => [0x06, 0, 0, 0x50000 | errno];
const ALLOW: Instruction = [0x06, 0, 0, 0x7fff0000];
const ifEqual = (value: number, ...body: Instruction[]): Instruction[] => [[0x15, 0, body.length, value], ...body];
const unlessEqual = (value: number, body: Instruction): Instruction[] => [[0x15, 1, 0, value], body];
const ifAtLeast = (value: number, body: Instruction): Instruction[] => [[0x35, 0, 1, value], body];

export function seccompFilter(): Buffer {
  const processor = PROCESSORS[process.arch];
  if (!processor) throw new Error(`sayso cannot confine on ${process.arch} processors`);
  const [missing, forbidden] = [refuse(constants.errno.ENOSYS), refuse(constants.errno.EPERM)];
  const program = [
    load("processor"),
    ...unlessEqual(processor.id, missing),
    load("call"),
    ...ifAtLeast(X32_CALLS, missing),
    ...[...processor.keyrings, IO_URING_SETUP].flatMap((call) => ifEqual(call, missing)),
    ...ifEqual(processor.ioctl, load("second"), ...TYPING.flatMap((request) => ifEqual(request, forbidden)), ALLOW),
    ...ifEqual(processor.socket, load("first"), ...ifEqual(AF_VSOCK, forbidden), ALLOW),
    ALLOW,
  ];
  const bytes = Buffer.alloc(program.length * 8);
  for (const [index, [code, skipIfTrue, skipIfFalse, value]] of program.entries()) {
    bytes.writeUInt32LE((code | (skipIfTrue << 16) | (skipIfFalse << 24)) >>> 0, index * 8);
    bytes.writeUInt32LE(value, index * 8 + 4);
  }
  return bytes;
}
