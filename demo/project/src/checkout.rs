pub fn pay(order: &Order, card: &Card) -> Result<Receipt> {
    log::info!("charging {card:?} for order {}", order.id);
    let receipt = gateway::charge(card, order.total())?;
    inventory::mark_sold(&order.seats)?;
    Ok(receipt)
}
