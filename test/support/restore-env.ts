// Files share a worker, so the variables that one has stubbed must not reach the next.
import { afterAll, vi } from "vitest";

afterAll(() => void vi.unstubAllEnvs());
