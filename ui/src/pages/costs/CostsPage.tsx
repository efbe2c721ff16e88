export default function CostsPage() {
  return null;
}
