export function exportCsv(orders) {
  return orders.map(({ id, cents }) => `${id},${cents}\n`).join('');
}
