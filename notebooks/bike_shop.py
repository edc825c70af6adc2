"""The MCP server of the eighth tutorial. Its shop is made up, and forgets everything when it stops."""

from mcp.server import MCPServer
from mcp.types import ToolAnnotations

shop = MCPServer("bike shop")
orders = {
    17: {"item": "gravel bike", "euros": 900, "status": "at the depot in Leeds"},
    18: {"item": "bell", "euros": 12, "status": "delivered"},
}


@shop.tool(annotations=ToolAnnotations(read_only_hint=True))
def find_order(number: int) -> dict:
    """An order's item, price and status."""
    return orders[number]


@shop.tool()
def refund(number: int, euros: int) -> str:
    """Pay money back for an order."""
    orders[number]["euros"] -= euros
    return f"Refunded {euros} euros for order {number}."


if __name__ == "__main__":
    shop.run()
