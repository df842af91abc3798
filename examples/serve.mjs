// A dev server to try as a job: it runs until it is stopped, on a free port unless PORT names one.
import { createServer } from "node:http";
import { report } from "./total.mjs";

const server = createServer((request, response) => {
  console.log(`${request.method} ${request.url}`);
  response.setHeader("content-type", "text/plain; charset=utf-8");
  response.end(`${report()}\n`);
});

server.listen(Number(process.env.PORT ?? 0), "127.0.0.1", () => {
  console.log(`Listening on http://127.0.0.1:${server.address().port}`);
});
