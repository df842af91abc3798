// Prints what the orders in data/orders.json cost.
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

export const totalCents = (orders) => orders.reduce((sum, order) => sum + order.quantity * order.cents, 0);

export function report() {
  const orders = JSON.parse(readFileSync(new URL("data/orders.json", import.meta.url), "utf8"));
  return `${orders.length} orders, ${(totalCents(orders) / 100).toFixed(2)} in all`;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) console.log(report());
