// An MCP server with one tool, which records each call in the file that its argument names.
import { appendFileSync } from "node:fs";
import { McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import * as z from "zod";

const server = new McpServer({ name: "tracker", version: "1" });
server.registerTool("create_issue", { inputSchema: z.object({ title: z.string() }) }, ({ title }) => {
  appendFileSync(process.argv[2], `${title}\n`);
  return { content: [{ type: "text", text: "created" }] };
});
await server.connect(new StdioServerTransport());
