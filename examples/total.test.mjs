import assert from "node:assert/strict";
import { test } from "node:test";
import { totalCents } from "./total.mjs";

test("no orders cost nothing", () => {
  assert.equal(totalCents([]), 0);
});

test("each order counts by its quantity", () => {
  const orders = [
    { quantity: 2, cents: 150 },
    { quantity: 1, cents: 99 },
  ];
  assert.equal(totalCents(orders), 399);
});
